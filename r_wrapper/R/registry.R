# Written by scripts/build_reference.py from omidient/registry.py.

# What each result is called here and in Python.
analyses <- c(
    subtypes = "subtypes",
    quality = "sample_qc",
    validation = "validation",
    differential = "differential",
    biomarkers = "biomarkers",
    top_features = "top_features",
    associations = "associate",
    evaluation = "evaluate",
    survival = "survival",
    enrichment = "enrichment",
    shapley = "shapley",
    imputation = "evaluate_imputation",
    analyses = "analyses"
)

# The function that stores each.
functions <- c(
    subtypes = "findSubtypes",
    sample_qc = "sampleQC",
    validation = "validateSubtypes",
    differential = "testDifferential",
    biomarkers = "findBiomarkers",
    top_features = "topFeatures",
    associate = "testAssociations",
    evaluate = "evaluateLatents",
    survival = "testSurvival",
    enrichment = "enrichLatents",
    shapley = "computeShapley",
    evaluate_imputation = "evaluateImputation",
    analyses = "analyseFit"
)

# These run the model, which knows nothing of a correction for batch.
ofTheModel <- c(
    "biomarkers",
    "evaluate_imputation"
)
