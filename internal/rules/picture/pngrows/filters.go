package pngrows

// unfilter fills a row of one channel from every step-th byte, each of which is a difference from what the filter predicts.
func unfilter(filter byte, row, above, filtered []byte, step int) {
	const none, fromLeft, fromAbove, fromMean = 0, 1, 2, 3
	above = above[:len(row)]
	var left byte
	switch filter {
	case none:
		for x := range row {
			row[x] = filtered[x*step]
		}
	case fromLeft:
		for x := range row {
			left += filtered[x*step]
			row[x] = left
		}
	case fromAbove:
		for x := range row {
			row[x] = filtered[x*step] + above[x]
		}
	case fromMean:
		for x := range row {
			left = filtered[x*step] + byte((uint(left)+uint(above[x]))/2)
			row[x] = left
		}
	default:
		unfilterPaeth(row, above, filtered, step)
	}
}

// unfilterPaeth predicts by whichever of the left, upper and upper left value is nearest to the first two less the third.
// That is the larger of the first two, the third, or the smaller, as a threshold rises. So it needs no branch.
func unfilterPaeth(row, above, filtered []byte, step int) {
	left, corner := 0, 0
	above = above[:len(row)]
	for x := range row {
		up := int(above[x])
		threshold := 3*corner - up - left
		low, high := min(left, up), max(left, up)
		predicted := corner
		if high <= threshold {
			predicted = low
		}
		if threshold <= low {
			predicted = high
		}
		left, corner = int(filtered[x*step]+byte(predicted)), up
		row[x] = byte(left)
	}
}
