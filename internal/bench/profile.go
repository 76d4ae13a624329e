package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"

	"medallion-bot/internal/cli"
)

const profileVariable = "BENCH_CPU_PROFILE"

// serveProfiled is `bot serve` under the profiler. With -profile this command starts itself in the binary's place,
// so the profile holds the server and none of its clients.
func serveProfiled(args []string) int {
	file, err := os.Create(os.Getenv(profileVariable))
	if err == nil {
		defer file.Close()
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot profile:", err)
		return 1
	}
	defer pprof.StopCPUProfile()
	return cli.Main(args, "")
}

// startMeasured serves the work that counts.
func (b *bench) startMeasured(p *bot) error {
	if b.profile == "" {
		return p.start(b.binary)
	}
	self, err := os.Executable()
	if err := errors.Join(err, os.Setenv(profileVariable, b.profile)); err != nil {
		return err
	}
	return p.start(self)
}
