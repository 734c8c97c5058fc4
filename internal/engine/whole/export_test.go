package whole

// Table lets a test add a step.
var Table = &all
