// Package testrig gives tests and benchmarks real servers to run against.
package testrig

import (
	"net"
	"os"
	"testing"
)

// SparkVariable names the environment variable that holds the Spark rig's URL.
const SparkVariable = "SPARK_RIG_URL"

// Spark returns the URL of the running Spark rig, to use as a Databricks host with any path and token.
func Spark(t testing.TB) (url string) {
	t.Helper()
	url = os.Getenv(SparkVariable)
	if url == "" {
		Missing(t, "Spark", "go run ./internal/testrig/spark, and set "+SparkVariable+" as it prints")
	}
	return url
}

// Missing skips the test, or fails it where everything is meant to be installed.
func Missing(t testing.TB, server, remedy string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is required when CI=true: %s", server, remedy)
	}
	t.Skipf("NOT TESTED, for want of %s: %s", server, remedy)
}

// Thorough reports whether the slow sweeps run too, as they do in .ci/run. Without them all tests take a few minutes.
func Thorough() bool { return os.Getenv("THOROUGH") == "true" }

// Sweep is how many cases of a kind to try.
func Sweep(usually, thoroughly int) int {
	if Thorough() {
		return thoroughly
	}
	return usually
}

// SkipUnlessThorough is for a test that repeats quicker ones on more engines, sizes or faults.
func SkipUnlessThorough(t testing.TB) {
	t.Helper()
	if !Thorough() {
		t.Skip("NOT TESTED, for the time it takes: set THOROUGH=true")
	}
}

// FreePort returns a loopback port that nothing listens on.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
