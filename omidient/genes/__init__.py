"""What is known of human genes: their ids, and the bundled Gene Ontology."""
