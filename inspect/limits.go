package inspect

import "time"

// What keeps a response and the work behind it bounded. inspect/README.md lists these.
const (
	maxChildren   = 500
	maxEntries    = 500
	maxRows       = 200
	maxComponents = 200
	maxTimelines  = 256
	maxBuckets    = 1000
	maxPoints     = 2000
	maxFields     = 32
	maxRowParts   = 64 // of a row's cells, and of its times

	maxListBytes    = 256 << 10
	maxRowPartBytes = 16 << 10
	maxTextBytes    = 1 << 10

	maxDecodedRowBytes = 256 << 10
	maxDecodedScalars  = 4096 // in a cell of a row larger than that

	maxMergedNodes = 2000
	maxScannedRows = 50_000

	maxErrorBytes   = 8 << 10
	maxKeyBytes     = 64 << 10 // of a table's key, that a filter looks through
	maxBatchEntries = 512      // that are copied from a table while writes wait
	maxBatchTime    = 500 * time.Microsecond

	maxTails         = 16
	maxTailLagBytes  = 1 << 20
	maxTailEvents    = 100
	maxTailAge       = time.Hour
	tailWriteTimeout = 10 * time.Second
	tailCloseTimeout = time.Second
	tailHeartbeat    = 15 * time.Second
)
