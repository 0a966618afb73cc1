"""The web service: the REST API and FHIR notifications."""
