//go:build !linux

package journal

import (
	"io/fs"
	"os"
)

func fdatasync(f *os.File) error { return f.Sync() }

func plainlyInPlace(*os.File, string, fs.FileInfo, int64) bool { return false }

func allocate(f *os.File, from, to int64) error { return writeZeros(f, from, to) }
