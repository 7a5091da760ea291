"""What experts are told: dossiers, and the files that these show."""
