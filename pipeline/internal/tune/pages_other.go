//go:build !linux

package tune

func askForLargePages() {}
