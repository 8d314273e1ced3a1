package sim

// Make returns n zero values, as make does, in memory that the next run uses
// again. It spares the collector, and is optional. Nothing that outlives the
// run may point into it, such as a Result or a reported PartitionState.
func Make[T, M any](e *Env[M], n int) []T { return slabOf[T](&e.world.memory).take(n) }

// memory holds a slab for each type that has been asked for.
type memory []interface{ reset() }

// maxSlab bounds how many values of one type a world keeps between runs.
const maxSlab = 4096

// slab hands out the parts of one array, which grows between runs to what they need.
type slab[T any] struct {
	values []T
	used   int
	// missed counts the values that this run had to allocate.
	missed int
}

func slabOf[T any](m *memory) *slab[T] {
	for _, s := range *m {
		if s, ok := s.(*slab[T]); ok {
			return s
		}
	}
	s := &slab[T]{}
	*m = append(*m, s)
	return s
}

func (s *slab[T]) take(n int) []T {
	if s.used+n > len(s.values) {
		s.missed += n
		return make([]T, n)
	}
	s.used += n
	return s.values[s.used-n : s.used : s.used]
}

func (s *slab[T]) reset() {
	if size := min(s.used+s.missed, maxSlab); size > len(s.values) {
		s.values = make([]T, size)
	} else {
		clear(s.values[:s.used])
	}
	s.used, s.missed = 0, 0
}
