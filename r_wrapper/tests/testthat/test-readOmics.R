test_that("a folder of samples is read, and its measure can be chosen", {
    folder <- withr::local_tempdir()
    for (i in 1:2) {
        writeLines(
            c("Name\tTPM\tNumReads", paste0("T1\t0.5\t", i), "T2\t0.25\t7"),
            file.path(folder, paste0("P", i, ".sf"))
        )
    }
    read <- suppressMessages(readOmics(folder))
    expect_equal(assay(read, "mrna")["T1", ], c(P1 = 1, P2 = 2))
    expect_match(metadata(read)$reading$decision, "NumReads", all = FALSE)
    read <- suppressMessages(readOmics(c(a = folder), measure = c(a = "TPM")))
    expect_equal(assay(read, "a")["T1", ], c(P1 = 0.5, P2 = 0.5))
    expect_error(readOmics(folder, verbatim = "all"), "takes 'numbers'")
})
