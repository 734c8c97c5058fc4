package transforms_test

// runners are for the tests that must hold on any. List such a test in TestOnPrism, which runs it again there.
var runners = []string{"direct"}
