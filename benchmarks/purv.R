# Usage: Rscript purv.R TRAINING_AREA LAYER...
# PURV as R users would do it. Prints the seconds of computing and in all, and the novel cells.
suppressMessages(library(terra))
terraOptions(progress = 0)
arguments <- commandArgs(trailingOnly = TRUE)
invisible(loadNamespace("predicts"))

since <- function(time) as.numeric(Sys.time() - time, units = "secs")

started <- Sys.time()
layers <- toMemory(rast(arguments[-1]))
training <- na.omit(extract(layers, vect(arguments[1]), ID = FALSE))
loaded <- Sys.time()
standard <- (layers - colMeans(training)) / apply(training, 2, sd)
training <- scale(training)
pairs <- subset(expand.grid(y = seq_len(nlyr(layers)), x = seq_len(nlyr(layers))), x != y)
fits <- Map(function(y, x) lm(training[, y] ~ training[, x]), pairs$y, pairs$x)
grids <- rast(Map(
  function(y, x, fit) standard[[y]] - (coef(fit)[1] + coef(fit)[2] * standard[[x]]),
  pairs$y, pairs$x, fits
))
reference <- as.data.frame(sapply(fits, residuals))
names(grids) <- names(reference)
scores <- predicts::mess(grids, reference)
computing <- since(loaded)
writeRaster(scores, tempfile(fileext = ".tif"))
cat(computing, since(started), global(scores < -1e-6, "sum", na.rm = TRUE)[1, 1])
