package idset

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func oddIsLocal(id ID) bool { return id.Lo&1 == 1 }

// orders gives the i-th id of sequences that stress different paths.
var orders = map[string]func(r *rand.Rand, i uint64) ID{
	"counter":     func(_ *rand.Rand, i uint64) ID { return ID{0, i} },
	"even gaps":   func(_ *rand.Rand, i uint64) ID { return ID{0, i * 6} },
	"clock":       func(r *rand.Rand, i uint64) ID { return ID{i*100 + r.Uint64N(100), r.Uint64()} },
	"widening":    func(_ *rand.Rand, i uint64) ID { return ID{i * i, 0} },
	"descending":  func(r *rand.Rand, i uint64) ID { return ID{math.MaxUint64 - i*i, r.Uint64()} },
	"random":      func(r *rand.Rand, _ uint64) ID { return ID{r.Uint64(), r.Uint64()} },
	"dense":       func(r *rand.Rand, _ uint64) ID { return ID{0, r.Uint64N(6000)} },
	"two writers": func(_ *rand.Rand, i uint64) ID { return ID{i%2<<40 + i*10, i % 2} },
	"carries":     func(r *rand.Rand, i uint64) ID { return ID{i / 3, math.MaxUint64/3*(i%3) + r.Uint64N(9)} },
}

func TestSetAgreesWithAFullHistory(t *testing.T) {
	for name, next := range orders {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			s := Set{Local: oddIsLocal}
			var history []ID
			latest := map[ID]int{}
			hull := map[bool]span{} // of each class's ids outside the window

			check := func(id ID) {
				got := s.Check(id)
				at, added := latest[id]
				h, anyExpired := hull[oddIsLocal(id)]
				want := Unused
				switch {
				case added && at >= len(history)-Window:
					want = Recent
				case added, got == Expired && anyExpired && h.first.less(id) && id.less(h.last):
					want = Expired
				}
				if got != want {
					require.Equal(t, want, got, "id %v after %d additions", id, len(history))
				}
			}

			check(ID{})
			for i := range 3 * Window {
				id := next(r, uint64(i))
				s.Add(id)
				history, latest[id] = append(history, id), i
				if i >= Window {
					old := history[i-Window]
					h, ok := hull[oddIsLocal(old)]
					if !ok || old.less(h.first) {
						h.first = old
					}
					if !ok || h.last.less(old) {
						h.last = old
					}
					hull[oddIsLocal(old)] = h
				}
				// The index must also catch up after more than a window of silence.
				if silent := i > Window+5000 && i < 2*Window+9000; silent || i > 300 && i%7 != 0 {
					continue
				}
				some := history[r.IntN(i+1)]
				for _, id := range []ID{
					id, some, {some.Hi, some.Lo + 1}, {some.Hi + 1, some.Lo},
					history[max(i-Window, 0)], history[max(i-Window+1, 0)],
				} {
					check(id)
				}
			}
			for _, id := range history {
				check(id)
			}
		})
	}
}

func TestNarrowestGapsCloseFirst(t *testing.T) {
	for name, next := range orders {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(3, 4))
			var v intervals
			var exact []span
			for i := range uint64(5000) {
				// Each step is compared with the same step taken without loss.
				id := next(r, i)
				exact = append(exact[:0], v.spans...)
				if at := v.search(id); !v.contains(id) {
					exact = slices.Insert(exact, at, span{id, id})
				}
				v.add(id)

				widestClosed, narrowestOpen := ID{}, ID{math.MaxUint64, math.MaxUint64}
				at, start := 0, exact[0].first
				for j, s := range exact {
					open := v.spans[at].last == s.last
					if open {
						if v.spans[at].first != start {
							require.Equal(t, start, v.spans[at].first)
						}
						at++
					}
					if j == len(exact)-1 {
						break
					}
					g := gap(s.last, exact[j+1].first)
					if open {
						start = exact[j+1].first
					}
					if open && g.less(narrowestOpen) {
						narrowestOpen = g
					} else if !open && widestClosed.less(g) {
						widestClosed = g
					}
				}
				require.Len(t, v.spans, at)
				require.Less(t, at, maxSpans)
				require.False(t, narrowestOpen.less(widestClosed), "step %d", i)
				if widestClosed != (ID{}) {
					require.GreaterOrEqual(t, at, keptSpans-1, "a gap closed with room to spare")
				}
			}
		})
	}
}

func TestGapsSpanBothHalves(t *testing.T) {
	require.Equal(t, ID{}, gap(ID{0, math.MaxUint64}, ID{1, 0}))
	require.Equal(t, ID{0, math.MaxUint64}, gap(ID{1, 5}, ID{2, 5}))
	require.Equal(t, ID{math.MaxUint64, math.MaxUint64 - 1}, gap(ID{}, ID{math.MaxUint64, math.MaxUint64}))
}

func TestForeignIDsNeverCoverOrSlowALocalOne(t *testing.T) {
	s := Set{Local: oddIsLocal}
	for i := range uint64(2 * Window) {
		s.Add(ID{i * 1000, 0})
		fresh := ID{i + 1, 1}
		require.Equal(t, Unused, s.Check(fresh))
		s.Add(fresh)
	}
	require.Nil(t, s.recent.heads, "ascending local ids need no index")
}

func TestIndexSurvivesItsCountersWrapping(t *testing.T) {
	var s Set
	for i := range uint64(Window) {
		s.Add(ID{1, i})
	}
	require.Equal(t, Recent, s.Check(ID{1, 0}))
	s.recent.pushed = 1<<32 - Window
	s.recent.first = s.recent.pushed/chunkLen - Window/chunkLen
	for i := range uint64(2 * Window) {
		s.Add(ID{2, i})
		require.Equal(t, Recent, s.Check(ID{2, i - min(i, Window-1)}))
		if i >= Window {
			require.Equal(t, Expired, s.Check(ID{2, i - Window}))
		}
	}
}

func TestMemoryGrowsOnDemandToABound(t *testing.T) {
	s := Set{Local: oddIsLocal}
	size := func() int {
		spans := cap(s.local.expired.spans) + cap(s.foreign.expired.spans)
		return int(unsafe.Sizeof(s)) + len(s.recent.chunks)*chunkLen*16 + cap(s.recent.chunks)*8 +
			cap(s.recent.heads)*4 + cap(s.recent.links)*2 + spans*32
	}
	require.Less(t, size(), 512)
	s.Add(ID{1, 1})
	require.Equal(t, Recent, s.Check(ID{1, 1}))
	require.Less(t, size(), 5<<10)

	r := rand.New(rand.NewPCG(5, 6))
	for range 3 * Window {
		s.Add(ID{r.Uint64(), r.Uint64()})
	}
	require.Equal(t, Expired, s.Check(ID{1, 1}))
	require.Less(t, size(), 1_450_000)
}

func BenchmarkAdd(b *testing.B) {
	for _, name := range []string{"counter", "clock", "widening", "descending", "random"} {
		b.Run(name, func(b *testing.B) {
			r := rand.New(rand.NewPCG(7, 8))
			s, next := Set{Local: func(ID) bool { return true }}, orders[name]
			for i := uint64(0); b.Loop(); i++ {
				s.Add(next(r, i))
			}
		})
	}
}

// BenchmarkAddAscending leaves out the cost of generating ids, which in
// BenchmarkAdd is of the same order as adding them.
func BenchmarkAddAscending(b *testing.B) {
	s := Set{Local: func(ID) bool { return true }}
	for i := range uint64(b.N) {
		mixed := i * 0x9e3779b97f4a7c15
		s.Add(ID{i<<8 | mixed>>57, mixed})
	}
}
