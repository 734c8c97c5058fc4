package python

import (
	"os"
	"os/exec"
	"syscall"
)

func prepare(command *exec.Cmd, _ ...*os.File) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}
