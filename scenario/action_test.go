package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachActionHasOneWholeRow(t *testing.T) {
	for i, row := range actionTable {
		assert.Same(t, &actionTable[i], row.name.row(), "%s has two rows", row.name)
		assert.True(t, row.words != nil || row.kind == scripted, "%s has no words", row.name)
		assert.True(t, row.cure != nil || row.kind != endsProcess, "%s has no cure", row.name)
		assert.True(t, row.cure == nil || row.name.IsFault(), "%s is no fault, and has a cure", row.name)
		assert.Equal(t, row.operand.read == nil, row.operand.write == nil, "%s is read or written, and not both", row.name)
	}
}
