// Spark starts Apache Spark on loopback, behind a bridge that lets the Databricks driver reach it.
//
//	go run ./internal/testrig/spark                  # prints SPARK_RIG_URL=…, and runs until interrupted
//	go run ./internal/testrig/spark go test ./...    # runs a command with that variable set, then stops
//
// Spark and Java are installed from conda-forge on first use, into $SPARK_RIG_ENV or the user's cache folder.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"medallion-bot/internal/testrig"
)

//go:embed MemCatalog.java
var catalogSource []byte

const startLimit = 5 * time.Minute

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "spark rig:", err)
		os.Exit(1)
	}
}

func run(command []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	env, err := install(ctx)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "spark-rig-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	address, ended, err := startSpark(ctx, env, work)
	if err != nil {
		return err
	}
	defer func() { stop(); <-ended }()
	if err := awaitSpark(address, ended); err != nil {
		log, _ := os.ReadFile(filepath.Join(work, "spark.log"))
		return fmt.Errorf("%w\n%s", err, log[max(0, len(log)-4000):])
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() { _ = http.Serve(listener, newBridge(address)) }()
	variable := testrig.SparkVariable + "=http://" + listener.Addr().String()
	if len(command) > 0 {
		cmd := shown(ctx, command...)
		cmd.Stdout, cmd.Env = os.Stdout, append(os.Environ(), variable)
		return cmd.Run()
	}
	fmt.Println(variable)
	if <-ended; ctx.Err() == nil {
		return errors.New("Spark has died")
	}
	return nil
}

// shown is a command whose output goes to standard error.
func shown(ctx context.Context, command ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return cmd
}

type environment struct{ javaHome, sparkHome string }

func install(ctx context.Context) (environment, error) {
	cache, _ := os.UserCacheDir()
	dir, err := filepath.Abs(cmp.Or(os.Getenv("SPARK_RIG_ENV"), filepath.Join(cache, "medallion-bot", "spark")))
	if err != nil {
		return environment{}, err
	}
	find := func() []string {
		found, _ := filepath.Glob(filepath.Join(dir, "lib", "python*", "site-packages", "pyspark"))
		return found
	}
	if len(find()) == 0 {
		// Spark dies at start on Java 25.
		if err := shown(ctx, "micromamba", "create", "-q", "-y", "-p", dir, "-c", "conda-forge", "pyspark=4.1.2", "openjdk=21").Run(); err != nil {
			return environment{}, fmt.Errorf("installing Spark (1.6 GB) with micromamba: %w", err)
		}
	}
	found := find()
	if len(found) == 0 {
		return environment{}, fmt.Errorf("%s holds no pyspark", dir)
	}
	return environment{filepath.Join(dir, "lib", "jvm"), found[0]}, nil
}

// startSpark returns where Spark will listen, and a channel that closes when it has exited.
func startSpark(ctx context.Context, env environment, work string) (address string, ended <-chan struct{}, err error) {
	source, classes := filepath.Join(work, "MemCatalog.java"), filepath.Join(work, "classes")
	if err := os.WriteFile(source, catalogSource, 0o600); err != nil {
		return "", nil, err
	}
	javac := filepath.Join(env.javaHome, "bin", "javac")
	if output, err := exec.CommandContext(ctx, javac, "-proc:none", "-cp", filepath.Join(env.sparkHome, "jars", "*"), "-d", classes,
		source).CombinedOutput(); err != nil {
		return "", nil, fmt.Errorf("javac: %w\n%s", err, output)
	}
	port, err := testrig.FreePort()
	if err != nil {
		return "", nil, err
	}
	log, err := os.Create(filepath.Join(work, "spark.log"))
	if err != nil {
		return "", nil, err
	}
	defer log.Close()
	spark := exec.CommandContext(ctx, filepath.Join(env.sparkHome, "bin", "spark-submit"),
		"--master", "local[2]", "--driver-memory", "2g", "--driver-class-path", classes,
		"--driver-java-options", "-XX:TieredStopAtLevel=1", // it starts sooner, and no test runs long enough to gain from more
		"--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2",
		"--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=2",
		"--conf", "spark.sql.session.timeZone=UTC", // Spark ignores the driver's session parameters
		"--conf", "spark.sql.catalog.lakehouse=MemCatalog", "--conf", "spark.sql.catalog.samples=MemCatalog",
		"spark-internal",
		"--hiveconf", "hive.server2.thrift.bind.host=127.0.0.1", "--hiveconf", fmt.Sprint("hive.server2.thrift.port=", port),
		"--hiveconf", "hive.server2.transport.mode=binary", "--hiveconf", "hive.server2.authentication=NOSASL",
		"--hiveconf", "hive.server2.enable.doAs=false", "--hiveconf", "hive.exec.scratchdir="+filepath.Join(work, "hive"))
	spark.Dir, spark.Stdout, spark.Stderr = work, log, log
	spark.Env = append(os.Environ(), "JAVA_HOME="+env.javaHome, "SPARK_HOME="+env.sparkHome,
		"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_DIRS="+work, "TZ=UTC")
	spark.SysProcAttr = testrig.DyingWithParent(syscall.SIGKILL)
	if err := spark.Start(); err != nil {
		return "", nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = spark.Wait()
		close(exited)
	}()
	return fmt.Sprint("127.0.0.1:", port), exited, nil
}

func awaitSpark(address string, ended <-chan struct{}) error {
	for limit := time.After(startLimit); ; {
		if conn, err := net.Dial("tcp", address); err == nil {
			return conn.Close()
		}
		select {
		case <-ended:
			return errors.New("Spark exited as it started")
		case <-limit:
			return fmt.Errorf("Spark did not start in %s", startLimit)
		case <-time.After(250 * time.Millisecond):
		}
	}
}
