library(testthat)
library(omidient)

test_check("omidient")
