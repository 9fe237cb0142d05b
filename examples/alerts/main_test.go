package main

func Example() {
	main()
	// Output:
	// raised:  the boiler reached 83°C
	// cleared: the boiler reached 83°C
	// raised:  the boiler reached 82°C
	// cleared: the boiler reached 82°C
	// no more readings
}
