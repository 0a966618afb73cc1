"""The web service: the console, the REST API and FHIR notifications."""
