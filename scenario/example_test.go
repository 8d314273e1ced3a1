package scenario_test

import (
	"fmt"
	"log"

	"github.com/ackcheck/ackcheck/scenario"
)

func ExampleParse() {
	s, err := scenario.Parse("dead-disk.yaml", []byte(`
version: 1
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  - {wipe: leader, for: 1.5 session}
expect: {kept: [a]}
`))
	if err != nil {
		log.Fatal(err)
	}
	class, lossy, _ := s.Class()
	fmt.Println(s.Name, "is judged under", class)
	fmt.Println("promised:", s.Settings.Promise(0, class, lossy).Acknowledged)
	fmt.Println(s.Steps[1])
	// Output:
	// dead-disk is judged under disk
	// promised: true
	// wipe: leader, for: 1.5 session
}

func ExampleScenario_Marshal() {
	s := scenario.Scenario{Name: "isolated-leader", Settings: scenario.DefaultSettings(), Steps: []scenario.Step{
		{Do: scenario.Cut, Target: scenario.Target{Role: scenario.RoleLeader}},
		{Do: scenario.Send, Record: "a"},
		{Do: scenario.Wait, When: scenario.Condition{Is: scenario.NewLeader}},
	}, Expect: scenario.Expect{Loss: scenario.TailLoss}}
	if err := s.Settings.Set("acks", "1"); err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(s.Marshal()))
	// Output:
	// version: 1
	// name: isolated-leader
	// settings: {acks: 1}
	// steps:
	//   - isolate: leader
	//   - send: a
	//   - wait: new-leader
	// expect: {loss: tail}
}
