//go:build !windows && (!unix || aix || solaris)

package journal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
)

func lockRoot(*os.Root) (io.Closer, error) {
	return nil, fmt.Errorf("a directory cannot be locked on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}

func checkUnlocked(*os.Root, string) error { return nil }
