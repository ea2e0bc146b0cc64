# scripts/build_r_site.R puts any page that is not listed here in a last group.
template:
  bootstrap: 5

navbar:
  structure:
    left: [intro, reference, manual]
    right: [search]
  components:
    intro:
      text: Tutorial
      href: articles/omidient.html
    manual:
      text: The whole manual
      href: ../index.html

reference:
  - title: Start
    contents: [omidient-package, installOmidient]
  - title: Get a cohort
    contents:
      - starts_with("read")
      - ends_with("Cohort")
      - sampleQC
      - correctBatch
  - title: Fit a model
    contents:
      - starts_with("run")
      - compareMethods
  - title: Work with a fit
    contents:
      - starts_with("OmidientFit")
      - latents
      - resultTable
  - title: Find subtypes, and explain them
    contents:
      - starts_with("find")
      - starts_with("test")
      - starts_with("evaluate")
      - enrichLatents
      - LatentEnrichment-class
  - title: New patients
    contents:
      - starts_with("predict")
      - assignSubtypes
  - title: Plots
    contents:
      - matches("^plot[A-Z]")
  - title: Share the results
    contents: [analyseFit, exportModel]
