//go:build !linux && !darwin

package python

import (
	"os"
	"os/exec"
)

func prepare(*exec.Cmd, ...*os.File) {}

func killGroup(leader *os.Process) { _ = leader.Kill() } // it may be gone already
