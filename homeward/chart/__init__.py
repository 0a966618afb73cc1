"""From one patient's FHIR resources to the snapshot of one stay, with no model and no I/O."""
