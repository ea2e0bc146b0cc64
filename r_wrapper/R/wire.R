# Values as they cross to and from Python; omidient/r/bridge/wire.py is the
# other end.

pack <- function(x) {
    if (crossesAsItIs(x)) {
        x
    } else if (inherits(x, c("python.builtin.object", "omidientTicket"))) {
        list(type = "reference", target = x)
    } else if (is.data.frame(x)) {
        packTable(x)
    } else if (is.list(x) || (is.null(dim(x)) && !is.null(names(x)))) {
        packList(x)
    } else if (isS4(x)) {
        list(
            type = "sparse", shape = dim(x), rows = writeBin(x@i, raw()),
            starts = writeBin(x@p, raw()), values = writeBin(x@x, raw())
        )
    } else {
        packVector(x)
    }
}

crossesAsItIs <- function(x) {
    scalar <- is.atomic(x) && length(x) == 1L && is.null(attributes(x))
    is.null(x) || is.raw(x) || (scalar && !is.na(x))
}

packList <- function(x) {
    list(
        type = "list", names = if (length(x)) names(x) else character(),
        items = lapply(unname(as.list(x)), pack)
    )
}

packTable <- function(x) {
    list(
        type = "table", size = nrow(x),
        rows = if (.row_names_info(x) > 0L) rownames(x),
        names = legible(names(x)),
        items = lapply(unname(as.list(x)), packVector)
    )
}

packVector <- function(x) {
    shape <- if (length(dim(x)) > 1L) dim(x)
    if (is.factor(x)) {
        # A level that is itself NA, as addNA() makes, is a missing value too.
        levels <- levels(x)[!is.na(levels(x))]
        codes <- match(as.character(x), levels, nomatch = 0L) - 1L
        list(
            type = "factor", codes = writeBin(codes, raw()),
            levels = legible(levels), ordered = is.ordered(x)
        )
    } else if (is.numeric(x) || is.logical(x)) {
        list(
            type = "numbers", mode = typeof(x), shape = shape,
            values = writeBin(as.double(x), raw())
        )
    } else {
        list(
            type = "text", shape = shape, values = legible(as.character(x)),
            missing = as.raw(is.na(x))
        )
    }
}

# A table read in the wrong encoding holds bytes that Python cannot take.
legible <- function(text) {
    broken <- !validEnc(text)
    replace(text, broken, iconv(text[broken], "UTF-8", "UTF-8", sub = "byte"))
}

unpack <- function(record) {
    if (!is.list(record)) {
        return(record)
    }
    switch(record$type,
        numbers = shaped(unpackNumbers(record), record),
        text = shaped(unpackText(record), record),
        factor = unpackFactor(record),
        sparse = unpackSparse(record),
        list = unpackList(record),
        table = unpackTable(record),
        reference = record$target
    )
}

shaped <- function(values, record) {
    dim(values) <- record$shape
    values
}

doubles <- function(bytes) {
    values <- readBin(bytes, "double", length(bytes) / 8)
    if (anyNA(values)) {
        values[is.na(values)] <- NA
    }
    values
}

integers <- function(bytes) {
    readBin(bytes, "integer", length(bytes) / 4)
}

unpackNumbers <- function(record) {
    as.vector(doubles(record$values), record$mode)
}

unpackText <- function(record) {
    replace(as.character(record$values), as.logical(record$missing), NA)
}

unpackFactor <- function(record) {
    levels <- as.character(record$levels)
    factor(
        integers(record$codes), seq_along(levels) - 1L, levels,
        ordered = record$ordered
    )
}

unpackSparse <- function(record) {
    Matrix::sparseMatrix(
        i = integers(record$rows), p = integers(record$starts),
        x = doubles(record$values), dims = record$shape, index1 = FALSE
    )
}

unpackList <- function(record) {
    items <- lapply(record$items, unpack)
    if (!is.null(record$names)) {
        names(items) <- as.character(record$names)
    }
    items
}

unpackTable <- function(record) {
    table <- list2DF(unpackList(record), record$size)
    rows <- as.character(record$rows)
    if (length(rows) && !anyDuplicated(rows)) {
        rownames(table) <- rows
    }
    table
}
