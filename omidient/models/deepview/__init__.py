"""iDeepViewLearn (Wang, Lu, Sun and Safo, 2024): decoders that rank features, then embed the best."""
