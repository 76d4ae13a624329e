package testrig

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// S3Server is a throwaway SeaweedFS on loopback ports, with one empty bucket.
type S3Server struct {
	Endpoint, Bucket, Region, AccessKey, SecretKey string
	// Stop kills the server.
	Stop func()

	client *s3.Client
}

// S3 starts a server that lasts as long as the test.
func S3(t testing.TB) *S3Server {
	t.Helper()
	if _, err := exec.LookPath("weed"); err != nil {
		Missing(t, "an S3 server", "put SeaweedFS's weed on PATH, as .ci/run does")
	}
	dir := t.TempDir()
	s := &S3Server{Bucket: "landing", Region: "us-east-1", AccessKey: "tester", SecretKey: rand.Text()}
	identities := fmt.Sprintf(`{"identities": [{"name": "t", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": `+
		`["Admin", "Read", "Write", "List"]}]}`,
		s.AccessKey, s.SecretKey)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	weed := exec.Command("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.max=50", "-s3", "-s3.port.iceberg=0", "-s3.config=s3.json")
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc",
		"s3.port.grpc", "s3.port"} {
		port, err := FreePort()
		if err != nil {
			t.Fatal(err)
		}
		weed.Args, s.Endpoint = append(weed.Args, fmt.Sprintf("-%s=%d", flag, port)), fmt.Sprint("http://127.0.0.1:", port)
	}
	// With one volume, it takes a first object at once. It takes any other only when it has been up for 15 s.
	weed.Env = append(os.Environ(), "WEED_MASTER_VOLUME_GROWTH_COPY_1=1")
	var log strings.Builder
	weed.Dir, weed.Stderr, weed.SysProcAttr = dir, &log, DyingWithParent(syscall.SIGKILL)
	if err := weed.Start(); err != nil {
		t.Fatal(err)
	}
	s.Stop = sync.OnceFunc(func() { _, _ = weed.Process.Kill(), weed.Wait() })
	t.Cleanup(s.Stop)

	s.client = s3.New(s3.Options{Region: s.Region, BaseEndpoint: &s.Endpoint, UsePathStyle: true,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: s.AccessKey, SecretAccessKey: s.SecretKey}, nil
		})})
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		_, err := s.client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &s.Bucket}, func(o *s3.Options) { o.Retryer = aws.NopRetryer{} })
		if err == nil {
			return s
		}
		if time.Now().After(deadline) {
			s.Stop()
			t.Fatalf("SeaweedFS did not start: %v\n%s", err, log.String())
		}
	}
}

// Put stores an object in the bucket.
func (s *S3Server) Put(t testing.TB, key string, content io.ReadSeeker) {
	t.Helper()
	if _, err := s.client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: &s.Bucket, Key: &key, Body: content}); err != nil {
		t.Error(err)
	}
}
