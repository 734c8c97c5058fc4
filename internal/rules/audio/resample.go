package audio

import "math"

// The filter is that of SciPy's resample_poly: a sinc of ten lobes to each side, in a Kaiser window.
// Its weights are rounded to integers, so that the sums are the same on every processor.
const (
	lobes      = 10
	kaiserBeta = 5
	weightBits = 28
)

// A Resampler keeps the filters of the last few ratios of rates. It is for one goroutine, and its zero value is ready.
type Resampler struct{ filters map[[2]int][][]int32 }

func bessel(x float64) (sum float64) {
	for k, term := 1.0, 1.0; term > 1e-18; k++ {
		sum, term = sum+term, float64(term*x*x)/(4*k*k)
	}
	return sum
}

// newFilter returns, for each place between two old samples, the weights of those around it, the latest first.
func newFilter(up, down int) [][]int32 {
	width := max(up, down)
	exact, total := make([]float64, 2*lobes*width+1), 0.0
	for i := range exact {
		x := float64(i-lobes*width) / float64(width)
		exact[i] = bessel(kaiserBeta * math.Sqrt(1-float64(x*x)/(lobes*lobes)))
		if x != 0 {
			exact[i] = exact[i] * math.Sin(math.Pi*x) / (math.Pi * x)
		}
		total += exact[i]
	}
	phases := make([][]int32, up)
	for i, weight := range exact {
		phases[i%up] = append(phases[i%up], int32(math.Round(weight/total*float64(up)*(1<<weightBits))))
	}
	return phases
}

// Resample brings a sound to a rate, unless it would then have more than so many samples.
func (r *Resampler) Resample(s *Sound, rate, mostSamples int) error {
	divisor := rate
	for rest := s.Rate; rest > 0; {
		divisor, rest = rest, divisor%rest
	}
	up, down, old := rate/divisor, s.Rate/divisor, len(s.Samples)/s.Channels
	moments := (old*up + down - 1) / down
	if moments*s.Channels > mostSamples {
		return ErrTooLong
	}
	phases := r.filters[[2]int{up, down}]
	if phases == nil {
		phases = newFilter(up, down)
		if len(r.filters)%4 == 0 {
			r.filters = map[[2]int][][]int32{}
		}
		r.filters[[2]int{up, down}] = phases
	}
	resampled := make([]int32, moments*s.Channels)
	for moment := range moments {
		place := moment*down + lobes*max(up, down)
		latest, weights := place/up, phases[place%up]
		// Silence lies before and after the sound.
		skipped := min(max(latest-(old-1), 0), len(weights))
		weights = weights[skipped:min(len(weights), latest+1)]
		for channel := range s.Channels {
			sum, at := int64(1)<<(weightBits-1), (latest-skipped)*s.Channels+channel
			for _, weight := range weights {
				sum, at = sum+int64(weight)*int64(s.Samples[at]), at-s.Channels
			}
			clipped := min(max(sum>>weightBits, math.MinInt32), math.MaxInt32)
			resampled[moment*s.Channels+channel], s.IsClipped = int32(clipped), s.IsClipped || clipped != sum>>weightBits
		}
	}
	s.Samples, s.Rate = resampled, rate
	return nil
}
