//go:build !windows && (!unix || aix || solaris)

package journal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
)

func lockFile(string) (io.Closer, error) {
	return nil, fmt.Errorf("a directory cannot be locked on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}

func closeLocked(f *os.File) error { return f.Close() }
