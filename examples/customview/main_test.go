package main

func Example() {
	main()
	// Output:
	// After the inserts
	//   rows per component:
	//     north      battery   4
	//     north      position  4
	//     south      battery   1
	//     south      position  4
	//   time ranges:
	//     drone      frame     10..13
	//     rover      frame     0..20
	//     rover      lap       0..1
	//
	// After GC down to two rows a store
	//   rows per component:
	//     north      battery   2
	//     north      position  2
	//     south      battery   1
	//     south      position  1
	//   time ranges:
	//     drone      frame     13..13
	//     rover      frame     2..20
	//     rover      lap       1..1
	//
	// After GC of everything
	//   rows per component: empty
	//   time ranges: empty
}
