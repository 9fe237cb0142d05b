//go:build !windows && (!unix || aix || solaris)

package journal

import (
	"errors"
	"fmt"
	"io"
	"runtime"
)

func lockFile(string) (io.Closer, error) {
	return nil, fmt.Errorf("a directory cannot be locked on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}
