//go:build !linux

package jvm

import "syscall"

// Only Linux has a parent-death signal. Elsewhere the watchdog does the job alone.
func dieWithParent(*syscall.SysProcAttr) {}
