package wire

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/rowtest"
)

func TestARepeatedShapeIsReadAndCheckedLikeItsFirstRow(t *testing.T) {
	flag := rowtest.Cell("a", true)
	for _, names := range [][]string{{"a", "b"}, {"b", "a"}} {
		first := append(appendID(nil, 1), 1, 0, 2) // a new shape, with no timeline and two cells
		for _, name := range names {
			first = append(appendString(first, name), formFixed)
			first = appendString(first, flag.Component().Descriptor())
		}
		first = append(appendString(append(first, 1), "car"), 1, 0)
		read := func(id uint64, values ...byte) (rows [][]byte, err error) {
			block := append(append(appendID(first, id), 1, 1), values...)
			err = (&blockDecoder{version: 1}).read(block, func(c Change) error {
				rows = append(rows, EncodeRow(c.Row))
				return nil
			})
			return rows, err
		}

		rows, err := read(1, 1, 0)
		require.NoError(t, err)
		require.Equal(t, rows[0], rows[1])
		_, err = read(2, 1, 2)
		require.ErrorContains(t, err, "component")
		_, err = read(2, 1)
		require.ErrorContains(t, err, "cut short")
		_, err = read(0, 1, 0)
		require.ErrorContains(t, err, "the id is zero")
	}
}

func appendID(dst []byte, lo uint64) []byte { return record.ID{Lo: lo}.Append(dst) }
