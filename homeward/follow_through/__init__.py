"""After the signature: the compiler, the Validator, the Executor's order and the Observer. All are pure."""
