package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachOptionIsAWholeRow(t *testing.T) {
	s := Scenario{Settings: DefaultSettings()}
	for _, o := range s.Options() {
		assert.NotEmpty(t, o.Help, o.Flag)
		if o.Kafka != "" {
			assert.True(t, isSetting(o.Kafka), "--%s is short for no setting", o.Flag)
			continue
		}
		assert.True(t, o.key != "" || o.Flag == "rf" || o.Flag == "partitions", "a saved scenario would lose --%s", o.Flag)
		switch o.Value.(type) {
		case *int:
			assert.True(t, o.most > 0 || o.read != nil || o.key == "", "%s has no limit", o.key)
		case *bool, *string, *time.Duration:
		default:
			require.True(t, o.read != nil, "%s cannot be read", o.key)
		}
	}
}
