package scenario

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Rate is a fraction, in parts per million.
type Rate int32

// Percent is the Rate of one in a hundred.
const Percent Rate = 10_000

// MaxDrift is the most that a clock can run fast or slow.
const MaxDrift = 50 * Percent

// String returns the rate as a file has it: "10%" or "-500ppm".
func (r Rate) String() string {
	if r%Percent == 0 {
		return strconv.Itoa(int(r/Percent)) + "%"
	}
	return strconv.Itoa(int(r)) + "ppm"
}

var rateText = regexp.MustCompile(`^([+-]?\d{1,7}(?:\.\d{1,4})?)\s*(%|ppm)$`)

// parseRate reads a rate such as "10%", "-0.05%" or "500ppm".
func parseRate(text string) (Rate, error) {
	if m := rateText.FindStringSubmatch(fold(text)); m != nil {
		ppm, _ := strconv.ParseFloat(m[1], 64)
		if m[2] == "%" {
			ppm *= float64(Percent)
		}
		if whole := math.Round(ppm); math.Abs(whole) <= float64(100*Percent) && math.Abs(whole-ppm) < 0.001 {
			return Rate(whole), nil
		}
	}
	return 0, fmt.Errorf("%.60q is not a rate; write one like 10%%, -0.05%% or 500ppm, of at most 100%%", text)
}

func parseJump(text string) (time.Duration, error) {
	length, back := strings.CutPrefix(strings.TrimSpace(text), "-")
	span, err := parseSpan(strings.TrimPrefix(length, "+"))
	switch {
	case err != nil || span.Of != "":
		return 0, fmt.Errorf("%.60q is not a jump of a clock; write one like 250ms or -2s", text)
	case back:
		return -span.Fixed, nil
	default:
		return span.Fixed, nil
	}
}
