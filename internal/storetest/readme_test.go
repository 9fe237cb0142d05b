package storetest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadmeProgramPrintsWhatItSays(t *testing.T) {
	data, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	readme := strings.ReplaceAll(string(data), "\r\n", "\n")
	block := func(language string) string {
		_, rest, ok := strings.Cut(readme, "```"+language+"\n")
		require.True(t, ok, "README.md has no %s block", language)
		body, _, _ := strings.Cut(rest, "```")
		return body
	}

	// The file's imports resolve in the working directory's module: this one.
	program := filepath.Join(t.TempDir(), "main.go")
	require.NoError(t, os.WriteFile(program, []byte(block("go")), 0o600))
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", "run", program)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	require.Equal(t, block("text"), string(out))
}
