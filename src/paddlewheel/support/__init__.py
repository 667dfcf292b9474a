"""What every layer may use and none owns: errors, locks, thread counts and instrumentation."""
