package storetest_test

import (
	"errors"
	"math"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

type cellPadded struct {
	OK    bool
	Value float64
	Code  int16
}

// cellOpaque keeps the very slices that it is given, and fails on request.
type cellOpaque struct{ data []byte }

var errCellOpaque = errors.New("refused")

func (o *cellOpaque) MarshalBinary() ([]byte, error) {
	if string(o.data) == "unwritable" {
		return nil, errCellOpaque
	}
	return o.data, nil
}

func (o *cellOpaque) UnmarshalBinary(data []byte) error {
	if o.data = data; string(data) == "unreadable" {
		return errCellOpaque
	}
	return nil
}

func cellRow(cell rowstore.Cell) rowstore.Row { return rowstore.NewRow("e", nil, cell) }

// cellDecode reads a cell through both Decode and Get.
func cellDecode[T any](t *testing.T, cell rowstore.Cell) []T {
	t.Helper()
	c := rowstore.NewComponent[T]("c")
	values, err := c.Decode(cell)
	require.NoError(t, err)
	require.Len(t, values, cell.Len())
	first, ok := c.Get(cellRow(cell))
	require.True(t, ok)
	require.NoError(t, cellRow(c.Cell(first)).Err())
	require.Equal(t, c.Cell(values[0]).String(), c.Cell(first).String())
	return values
}

func cellRoundTrip[T any](t *testing.T, values ...T) {
	t.Helper()
	require.Equal(t, values, cellDecode[T](t, cellOf(values...)))
}

func TestComponentValuesComeBackExactly(t *testing.T) {
	type level uint8
	type stamp time.Time
	type ref *netip.Addr
	type event struct {
		time.Time
		Note string
	}
	type peer struct {
		*netip.Addr
		Port uint16
	}
	at, addr := time.Unix(5, 6).UTC(), netip.MustParseAddr("2001:db8::1")
	cellRoundTrip(t, math.MinInt, math.MaxInt)
	cellRoundTrip(t, uint(math.MaxUint))
	cellRoundTrip(t, 1+2i)
	cellRoundTrip(t, "", "\xff\x00", strings.Repeat("long", 100))
	cellRoundTrip(t, []level{1, 2}, nil)
	cellRoundTrip(t, []float32{1, 2, 3})
	cellRoundTrip(t, cellPadded{true, 1, 2})
	cellRoundTrip(t, cellPadded{true, 1, 2}, cellPadded{}, cellPadded{false, 3, 4})
	cellRoundTrip(t, struct{}{}, struct{}{})
	cellRoundTrip(t, time.Time{}, at)
	cellRoundTrip(t, stamp(at))
	cellRoundTrip(t, event{at, "kept"})
	cellRoundTrip(t, peer{&addr, 80}, peer{})
	cellRoundTrip(t, ref(&addr))
	cellRoundTrip(t, &url.URL{Scheme: "file", Path: "/a"}, nil)
	cellRoundTrip(t, nil, new((*int)(nil)), new(new(7)))
	cellRoundTrip(t, map[netip.Addr][]string{addr: {"a"}, {}: nil})

	const signalling = 0x7fa00001
	require.EqualValues(t, signalling, math.Float32bits(cellDecode[float32](t, cellOf(math.Float32frombits(signalling)))[0]))
	require.Nil(t, cellDecode[[]int](t, cellOf([]int{}))[0])
	require.Nil(t, cellDecode[[]byte](t, cellOf([]byte{}))[0])
	require.Nil(t, cellDecode[map[int]int](t, cellOf(map[int]int{}))[0])
}

func TestComponentTimeKeepsInstantAndOffset(t *testing.T) {
	for _, year := range []int{-2_000_000_000, 0, 1969, 2026, 10_000, 2_000_000_000} {
		for _, offset := range []int{0, 1, -60, 5*3600 + 1800, -100_000} {
			want := time.Date(year, 2, 3, 4, 5, 6, 7, time.FixedZone("zone", offset))
			got := cellDecode[time.Time](t, cellOf(want))[0]
			require.True(t, want.Equal(got), "%v became %v", want, got)
			_, gotOffset := got.Zone()
			require.Equal(t, offset, gotOffset)
		}
	}
}

func cellRefused[T any](t *testing.T, cause string) {
	t.Helper()
	defer func() {
		err, _ := recover().(error)
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
		require.ErrorContains(t, err, cause)
	}()
	rowstore.NewComponent[T]("c")
}

func TestNewComponentNamesTheFieldItRefuses(t *testing.T) {
	type node struct{ Children map[string]*node }
	type list []list
	type private struct{ secret int }
	type stamped struct {
		time.Time
		private
	}
	require.Zero(t, stamped{}.secret)
	cellRefused[any](t, "cannot be stored")
	cellRefused[struct{ A []struct{ B error } }](t, "field A.B: type error")
	cellRefused[struct{ F func() }](t, "field F")
	cellRefused[struct{ M map[chan int]int }](t, "field M")
	cellRefused[struct{ P [0]private }](t, "field P.secret: unexported")
	cellRefused[stamped](t, "field private: unexported")
	cellRefused[node](t, "field Children: type storetest_test.node is recursive")
	cellRefused[list](t, "recursive")
}

func TestComponentStructFieldsMatchByName(t *testing.T) {
	type before struct {
		Gone   map[string][]int
		Points []struct{ X, Y int8 }
		ByName map[string]*struct{ X, Y int8 }
		Name   string
	}
	type point struct{ Z, Y int8 }
	type after struct {
		Name   string
		Added  netip.Addr
		Points []point
		ByName map[string]*point
	}
	old := before{
		Gone: map[string][]int{"a": {1}}, Name: "n",
		Points: []struct{ X, Y int8 }{{1, 2}}, ByName: map[string]*struct{ X, Y int8 }{"p": {3, 4}},
	}
	want := after{Name: "n", Points: []point{{Y: 2}}, ByName: map[string]*point{"p": {Y: 4}}}
	require.Equal(t, []after{want, want}, cellDecode[after](t, cellOf(old, old)))
}

func TestComponentDecodeSaysWhy(t *testing.T) {
	c := rowstore.NewComponent[cellOpaque]("c")
	for _, tc := range []struct {
		cell     rowstore.Cell
		sentinel error
		cause    string
	}{
		{cellOf(1.5), rowstore.ErrTypeMismatch, `"c" is float64 in this cell`},
		{cellOf(netip.Addr{}), rowstore.ErrTypeMismatch, "netip.Addr"},
		{c.Cell(cellOpaque{[]byte("unreadable")}), errCellOpaque, "unmarshalling"},
		{c.Cell(cellOpaque{[]byte("unwritable")}), errCellOpaque, "marshalling"},
		{cellOf(make([]byte, 64<<20)), rowstore.ErrInvalidRow, "64 MiB"},
		{rowstore.Cell{}, rowstore.ErrInvalidArgument, "no cell"},
	} {
		_, err := c.Decode(tc.cell)
		require.ErrorIs(t, err, tc.sentinel)
		require.ErrorContains(t, err, tc.cause)
		_, ok := c.Get(cellRow(tc.cell))
		require.False(t, ok)
	}
	require.ErrorIs(t, cellRow(c.Cell(cellOpaque{[]byte("unwritable")})).Err(), errCellOpaque)

	values, err := c.Decode(rowstore.Clear("c"))
	require.NoError(t, err)
	require.Nil(t, values)
}

func TestZeroComponentFailsWithoutPanicking(t *testing.T) {
	var c rowstore.Component[int]
	require.Empty(t, c.Name())
	require.ErrorIs(t, cellRow(c.Cell(1)).Err(), rowstore.ErrInvalidRow)
	_, err := c.Decode(cellOf(1))
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	_, ok := c.Get(cellRow(cellOf(1)))
	require.False(t, ok)
}

func TestComponentSharesNoMemoryWithCallers(t *testing.T) {
	type value struct {
		Raw    []byte
		Floats []float64
		Opaque cellOpaque
	}
	fresh := func() value { return value{make([]byte, 30), []float64{1}, cellOpaque{[]byte{1}}} }
	spoil := func(v value) { v.Raw[0], v.Floats[0], v.Opaque.data[0] = 9, 9, 9 }
	c, in := rowstore.NewComponent[value]("c"), fresh()
	cell := c.Cell(in)
	spoil(in)

	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if out, err := c.Decode(cell); err == nil {
				spoil(out[0])
				c.Cell(out...)
			}
			cell.Any()[0].(map[string]any)["Raw"].([]byte)[0] = 9
		})
	}
	wg.Wait()
	require.Equal(t, []value{fresh()}, cellDecode[value](t, cell))
}

func cellAllocs[T any](t *testing.T, v T, toWrite, toRead float64) {
	t.Helper()
	c := rowstore.NewComponent[T]("c")
	var cell rowstore.Cell
	require.Equal(t, toWrite, testing.AllocsPerRun(100, func() { cell = c.Cell(v) }), "writing %T", v)
	row, ok := cellRow(cell), false
	for _, reader := range []rowstore.Component[T]{c, rowstore.NewComponent[T]("c")} {
		require.Equal(t, toRead, testing.AllocsPerRun(100, func() { _, ok = reader.Get(row) }), "reading %T", v)
		require.True(t, ok)
	}
}

func TestComponentAllocations(t *testing.T) {
	cellAllocs(t, 1.5, 0, 0)
	cellAllocs(t, [3]float64{}, 0, 0)
	cellAllocs(t, cellPadded{}, 0, 0)
	cellAllocs(t, time.Now().In(time.FixedZone("", 19800)), 0, 0)
	cellAllocs(t, [100]cellPadded{}, 1, 0)
	cellAllocs(t, strings.Repeat("x", 23), 0, 1)
	cellAllocs(t, strings.Repeat("x", 24), 1, 1)
	cellAllocs(t, []byte("short"), 0, 1)
	cellAllocs(t, make([]float32, 5), 0, 1)
	cellAllocs(t, make([]float32, 1000), 1, 1)

	older, row := rowstore.NewComponent[struct{ Code int16 }]("c"), cellRow(cellOf(cellPadded{Code: 7}))
	var got struct{ Code int16 }
	require.Zero(t, testing.AllocsPerRun(100, func() { got, _ = older.Get(row) }))
	require.EqualValues(t, 7, got.Code)
}

func cellBenchmark[T any](b *testing.B, name string, v T) {
	c := rowstore.NewComponent[T]("c")
	b.Run(name+"/Cell", func(b *testing.B) {
		for b.Loop() {
			c.Cell(v)
		}
	})
	b.Run(name+"/Get", func(b *testing.B) {
		row := cellRow(c.Cell(v))
		for b.Loop() {
			c.Get(row)
		}
	})
}

func BenchmarkComponent(b *testing.B) {
	cellBenchmark(b, "float64", 1.5)
	cellBenchmark(b, "padded", cellPadded{})
	cellBenchmark(b, "string", "running")
	cellBenchmark(b, "floats", make([]float32, 256))
}
