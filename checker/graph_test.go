package checker

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	graphNodes  = 7
	unreachable = 99
)

// distances counts the fewest edges from each node to each other, as Floyd and Warshall do.
func distances(edges []edge, over edgeKind) (d [graphNodes][graphNodes]int) {
	for from := range d {
		for to := range d {
			d[from][to] = unreachable
		}
		d[from][from] = 0
	}
	for _, e := range edges {
		if e.kind&over != 0 {
			d[e.from][e.to] = 1
		}
	}
	for via := range d {
		for from := range d {
			for to := range d {
				d[from][to] = min(d[from][to], d[from][via]+d[via][to])
			}
		}
	}
	return d
}

func TestEachFreeComponentGivesAShortestCycle(t *testing.T) {
	const over = writeRead | writeWrite
	for i := range 2000 {
		r := rand.New(rand.NewPCG(uint64(i), 3))
		edges := make([]edge, 4+r.IntN(16))
		for j := range edges {
			from := r.IntN(graphNodes)
			edges[j] = edge{from: node(from), to: node((from + 1 + r.IntN(graphNodes-1)) % graphNodes), kind: 1 << r.IntN(3)}
		}
		taken := make([]bool, graphNodes)
		taken[r.IntN(graphNodes)] = r.IntN(2) == 0

		d := distances(edges, over)
		var wantFirsts, firsts []edge
		wantTaken := slices.Clone(taken)
		for _, e := range edges {
			var component []node
			for n := range node(graphNodes) {
				if d[e.from][n]+d[n][e.from] < unreachable {
					component = append(component, n)
				}
			}
			free := !slices.ContainsFunc(component, func(n node) bool { return wantTaken[n] })
			if e.kind == writeRead && free && slices.Contains(component, e.to) {
				wantFirsts = append(wantFirsts, e)
				for _, n := range component {
					wantTaken[n] = true
				}
			}
		}

		for _, cycle := range newGraph(graphNodes, edges).cycles(over, writeRead, taken) {
			firsts = append(firsts, cycle[0])
			require.Len(t, cycle, 1+d[cycle[0].to][cycle[0].from], "case %d", i)
			for j, e := range cycle {
				require.NotZero(t, e.kind&over, "case %d", i)
				require.Equal(t, e.to, cycle[(j+1)%len(cycle)].from, "case %d", i)
			}
		}
		require.Equal(t, wantFirsts, firsts, "case %d", i)
		require.Equal(t, wantTaken, taken, "case %d", i)
	}
}
