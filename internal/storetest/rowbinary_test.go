package storetest_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
)

type binarySample struct {
	OK    bool
	Count int
	Pos   [2]float32
	Raw   []byte
	Tags  map[string]uint16
	Next  *int8
	When  time.Time
	Addr  netip.Addr
}

var binarySamples = rowstore.NewComponent[binarySample]("sample")

// binaryGoldenRow returns the row in testdata/row-v1.bin. Rows that users have
// saved must stay readable, so that file never changes.
func binaryGoldenRow() rowstore.Row {
	return rowstore.NewRowWithID(rowstore.RowIDFrom(1_700_000_000_000_000_000, 7), "robot/arm",
		rowstore.TimePoint{
			rowstore.SequenceTimeline("frame").At(42),
			rowstore.TimestampTimeline("wall").At(math.MaxInt64),
			rowstore.DurationTimeline("elapsed").At(math.MinInt64),
		},
		rowstore.NewComponent[float64]("temperature").Cell(71.5, math.Float64frombits(0x7ff8000000000123)),
		rowstore.NewComponent[string]("label").Cell("", "\xff"),
		rowstore.Clear("gone"),
		binarySamples.Cell(binarySample{
			OK: true, Count: -3, Pos: [2]float32{1, 2}, Raw: []byte{0, 1},
			Tags: map[string]uint16{"b": 2, "a": 1}, Next: new(int8(5)),
			When: time.Unix(1_700_000_000, 5).In(time.FixedZone("", 3600)),
			Addr: netip.MustParseAddr("192.0.2.1"),
		}, binarySample{}),
	)
}

func binaryOf(t testing.TB, row rowstore.Row) []byte {
	t.Helper()
	data, err := row.MarshalBinary()
	require.NoError(t, err)
	return data
}

// binaryRowWith returns a row's version, id and entity path, then tail.
func binaryRowWith(tail string) []byte {
	return []byte("\x01" + "0123456789abcdef" + "\x01e" + tail)
}

func TestBinaryRowFormatIsStable(t *testing.T) {
	golden, err := os.ReadFile("../../testdata/row-v1.bin")
	require.NoError(t, err)
	want := binaryGoldenRow()
	require.Equal(t, golden, binaryOf(t, want))

	var got rowstore.Row
	require.NoError(t, got.UnmarshalBinary(golden))
	require.True(t, want.Equal(got), "%v", got)
	require.Equal(t, binarySamples.Values(want), binarySamples.Values(got))
}

func TestBinaryRowsRoundTripWithoutKeepingTheInput(t *testing.T) {
	for name, want := range map[string]rowstore.Row{
		"every kind":  binaryGoldenRow(),
		"static":      rowstore.NewRow("a", nil, rowstore.Clear("c")),
		"large":       rowstore.NewRow("a", nil, rowstore.NewComponent[[]byte]("c").Cell(bytes.Repeat([]byte{7}, 1<<17))),
		"empty value": rowstore.NewRow("\xff", nil, rowstore.NewComponent[struct{}]("\x00").Cell(struct{}{}, struct{}{})),
	} {
		t.Run(name, func(t *testing.T) {
			data := binaryOf(t, want)
			var got rowstore.Row
			require.NoError(t, got.UnmarshalBinary(data))
			clear(data)
			require.True(t, want.Equal(got))
			require.Equal(t, binaryOf(t, want), binaryOf(t, got))
		})
	}
}

func TestMalformedRowsHaveNoBinaryForm(t *testing.T) {
	for _, row := range []rowstore.Row{{}, rowstore.NewRow("a", nil)} {
		_, err := row.MarshalBinary()
		require.ErrorIs(t, err, rowstore.ErrInvalidRow)
		require.EqualError(t, err, row.Err().Error())
	}
}

func TestDamagedBinaryRowsAreRefusedAndLeaveTheReceiverAlone(t *testing.T) {
	const cleared, stamp = "\x01c\x00\x00\x00", "\x01t\x01\x00"
	var want rowstore.Row
	require.NoError(t, want.UnmarshalBinary(binaryRowWith("\x01"+stamp+"\x01"+cleared)))

	whole := binaryOf(t, binaryGoldenRow())
	// A row of one float64 ends in a count, a size and eight bytes.
	typed := binaryOf(t, rowstore.NewRow("e", nil, rowstore.NewComponent[float64]("c").Cell(1)))
	typed = typed[:len(typed)-10]
	cases := map[string][]byte{
		"later version":        slices.Concat([]byte{2}, whole[1:]),
		"trailing byte":        slices.Concat(whole, []byte{0}),
		"zero id":              slices.Concat(whole[:1], make([]byte, 16), whole[17:]),
		"no cell":              binaryRowWith("\x00\x00"),
		"component twice":      binaryRowWith("\x00\x02" + cleared + cleared),
		"timeline twice":       binaryRowWith("\x02" + stamp + stamp + "\x01" + cleared),
		"zero kind":            binaryRowWith("\x01\x01t\x00\x00\x01" + cleared),
		"unknown kind":         binaryRowWith("\x01\x01t\x04\x00\x01" + cleared),
		"unknown type":         binaryRowWith("\x00\x01\x01c\x01\xff\x01\x01x"),
		"values without type":  binaryRowWith("\x00\x01\x01c\x00\x01\x01x"),
		"cleared with bytes":   binaryRowWith("\x00\x01\x01c\x00\x00\x01x"),
		"count overflows":      binaryRowWith("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
		"type without values":  slices.Concat(typed, []byte("\x00\x00")),
		"values short of type": slices.Concat(typed, []byte("\x02\x0812345678")),
	}
	got := want
	for name, data := range cases {
		require.ErrorIs(t, got.UnmarshalBinary(data), rowstore.ErrInvalidRow, name)
	}
	for n := range whole {
		require.ErrorIs(t, got.UnmarshalBinary(whole[:n]), rowstore.ErrInvalidRow, "first %d bytes", n)
	}
	require.True(t, want.Equal(got))
}

func TestBinaryRowCountsCannotDemandMemory(t *testing.T) {
	inputs := [][]byte{
		binary.AppendUvarint(binaryRowWith("\x00"), 4096),
		binary.AppendUvarint(binaryRowWith("\x00\x01\x01c\x00\x01"), 60<<20),
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, data := range inputs {
		require.ErrorIs(t, new(rowstore.Row).UnmarshalBinary(data), rowstore.ErrInvalidRow)
	}
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64<<10))
}

func FuzzRowUnmarshalBinary(f *testing.F) {
	f.Add(binaryOf(f, binaryGoldenRow()))
	f.Add(binaryRowWith("\x00\x01\x01c\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var row, again rowstore.Row
		var err error
		require.Less(t, alloctest.Bytes(func() { err = row.UnmarshalBinary(data) }), alloctest.Allowance(len(data)))
		if err != nil {
			require.ErrorIs(t, err, rowstore.ErrInvalidRow)
			return
		}
		require.NoError(t, again.UnmarshalBinary(binaryOf(t, row)))
		require.True(t, row.Equal(again))
		require.Equal(t, row.String(), again.String())
		_, err = row.MarshalJSON()
		require.NoError(t, err)
	})
}
