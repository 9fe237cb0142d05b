package idset

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARestoredSetKnowsEveryIDAddedBeforeTheFreeze(t *testing.T) {
	for _, name := range []string{"clock", "random", "two writers"} {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			s := Set{Local: oddIsLocal}
			var history []ID
			frozen := map[int]Frozen{}
			sizes := []int{0, 1, Window, Window + chunkLen, Window + chunkLen + 1, Window + 9*chunkLen + 1, Window + 10*chunkLen}
			for i := range Window + 12*chunkLen {
				if slices.Contains(sizes, i) {
					frozen[i] = s.Freeze()
				}
				history = append(history, orders[name](r, uint64(i+1)))
				s.Add(history[i])
			}

			for n, f := range frozen {
				// With no Local, the set is another process's.
				for _, restored := range []*Set{{Local: oddIsLocal}, {}} {
					require.NoError(t, restored.Restore(f.AppendBinary(nil), ID{}))
					for i, id := range history {
						got := restored.Check(id)
						if i < n-Window && got != Expired || i >= n-Window && i < n && got != Recent ||
							i >= n && (got == Recent || got == Expired && n <= Window) {
							t.Fatalf("id %d has status %d in a set frozen at %d", i, got, n)
						}
					}
				}
			}
		})
	}
}

// frozenBytes encodes three lists of ids, given by their low halves.
func frozenBytes(local, foreign, recent []uint64) (b []byte) {
	for _, list := range [][]uint64{local, foreign, recent} {
		b = binary.BigEndian.AppendUint32(b, uint32(len(list)))
		for _, lo := range list {
			b = binary.BigEndian.AppendUint64(append(b, make([]byte, 8)...), lo)
		}
	}
	return b
}

func TestFrozenSetsAreLaidOutAsDocumented(t *testing.T) {
	data := frozenBytes([]uint64{1, 5, 9, 9}, []uint64{2, 4}, []uint64{8, 7})
	s := Set{Local: oddIsLocal}
	require.NoError(t, s.Restore(data, ID{}))
	require.Equal(t, data, s.Freeze().AppendBinary(nil))
	require.Equal(t, ID{0, 9}, s.Max())
}

func TestForeignIntervalsCoverOnlyLocalIDsFromBeforeTheRestore(t *testing.T) {
	s := Set{Local: oddIsLocal}
	require.NoError(t, s.Restore(frozenBytes(nil, []uint64{10, 100}, nil), ID{0, 51}))
	for lo, want := range map[uint64]Status{9: Unused, 11: Expired, 49: Expired, 51: Unused, 52: Expired} {
		require.Equal(t, want, s.Check(ID{0, lo}), lo)
	}
}

func TestAnotherProcessesIntervalsJoinTheForeignOnes(t *testing.T) {
	var s Set
	require.NoError(t, s.Restore(frozenBytes([]uint64{3, 5, 7, 11, 21, 31}, []uint64{4, 8, 14, 16, 24, 26}, nil), ID{}))
	require.Equal(t, frozenBytes(nil, []uint64{3, 11, 14, 16, 21, 31}, nil), s.Freeze().AppendBinary(nil))
}

func TestMalformedSetsAreRefused(t *testing.T) {
	whole := frozenBytes([]uint64{1, 3}, []uint64{2, 4}, []uint64{5})
	cases := [][]byte{
		slices.Concat(whole, []byte{0}),
		frozenBytes([]uint64{1}, nil, nil),
		frozenBytes(nil, []uint64{4, 2}, nil),
		frozenBytes(nil, make([]uint64, 2*maxSpans+2), nil),
		{0xff, 0xff, 0xff, 0xff},
	}
	for n := range whole {
		cases = append(cases, whole[:n])
	}
	for _, data := range cases {
		require.Error(t, new(Set).Restore(data, ID{}), "%x", data)
	}
}
