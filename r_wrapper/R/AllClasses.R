# Stored fits must open in every later release. So these slots never change;
# when what `content` holds does, raise `fitFormat` and convert in fitContent().
setClass("OmidientFit", slots = c(format = "integer", content = "list"))
fitFormat <- 3L

setClass("LatentExperiment", contains = "SummarizedExperiment")

setClass(
    "LatentEnrichment",
    contains = "Annotated", slots = c(table = "data.frame", results = "list")
)
