# Makes lmertest.json: made-up tables, and what lmerTest and emmeans find in them.
#   Rscript tests/analysis/lmertest.R tests/analysis/lmertest.json [SEED]
suppressMessages({library(lmerTest); library(emmeans)})
arguments <- commandArgs(TRUE)
set.seed(if (length(arguments) > 1) as.integer(arguments[2]) else 1)

noise <- function(group, sd) rnorm(nlevels(factor(group)), sd = sd)[factor(group)]
thin <- function(d, share) d[sort(sample(nrow(d), round(share * nrow(d)))), ]
measured <- function(d, y) { d$y <- round(y + rnorm(nrow(d)), 3); d }

two <- expand.grid(a = c("p", "q", "r"), b = c("u", "v"), s = 1:8)
two$x <- round(rnorm(nrow(two), 50, 10), 1)
two <- measured(two, as.integer(two$a) * (two$b == "u") * 0.6 + noise(two$s, 1.5) + two$x / 20)
crossed <- expand.grid(s = 1:10, item = 1:9)
crossed$a <- factor(c("p", "q", "r")[crossed$item %% 3 + 1])
crossed$b <- factor(c("u", "v")[crossed$s %% 2 + 1])
crossed$x <- round(rnorm(nrow(crossed)), 2)
crossed <- measured(crossed, as.integer(crossed$a) + noise(crossed$s, 1.5) +
                      noise(crossed$item, 1) + crossed$x * noise(crossed$s, 1))
flat <- measured(two, as.integer(two$a) * 0.5)
flat$y <- round(flat$y - ave(flat$y, flat$s), 3)
grid <- function(...) {
  d <- expand.grid(ratio = c("0:100", "50:50", "75:25", "90:10"), ...)
  d$model <- paste(d$ratio, d$replicate)
  within <- if (is.null(d$distance)) 0 else as.integer(d$ratio) / d$distance
  measured(d, as.integer(d$ratio) + within + noise(d$replicate, 1) + noise(d$model, 1))
}
samples <- grid(replicate = 1:6, test_sample = c("one", "two"))
distances <- grid(replicate = 1:5, distance = 1:4)
tables <- list(
  two = two, uneven = thin(two, 0.75), holed = two[!(two$a == "r" & two$b == "v"), ],
  crossed = crossed, sparse = thin(crossed, 0.7), flat = flat, flat_uneven = thin(flat, 0.85),
  seeds = grid(replicate = 1:3), two_seeds = grid(replicate = 1:2, test_sample = c("one", "two")),
  samples = samples, failed = samples[!samples$model %in% c("50:50 1", "90:10 4"), ],
  distances = distances, distances_failed = distances[distances$model != "75:25 2", ])

default <- "y ~ ratio + test_sample + (1|replicate) + (1|model)"
by_distance <- "y ~ ratio * factor(distance) + (1|replicate) + (1|model)"
cases <- list(
  c("two", "y ~ a * b + (1|s)", "a"), c("two", "y ~ (a + b + x)^2 + (1|s)", "a"),
  c("two", "y ~ 0 + a + b + (1|s)", "a"),
  c("two", "y ~ a * b + (1|s/a)", "a"), c("uneven", "y ~ a + (1|s)", "a"),
  c("uneven", "y ~ a * b + (1|s)", "a"), c("uneven", "y ~ a * b * scale(x) + (1|s)"),
  c("uneven", "y ~ a * b + log(x) + (1|s)", "b", "ML"), c("holed", "y ~ a * b + (1|s)"),
  c("crossed", "y ~ a * b + (1|s) + (1|item)", "a"),
  c("sparse", "y ~ a * b + (1|s) + (1|item)", "a"),
  c("sparse", "y ~ a + x + (1 + x|s) + (1|item)", "a"),
  c("crossed", "y ~ b * x + (x||s) + (1|item)"), c("crossed", "y ~ b + x + (b|item) + (1|s)"),
  c("flat", "y ~ a * b + (1|s)", "a"), c("flat_uneven", "y ~ a * b + (1|s) + (1|s:b)", "a"),
  c("seeds", "y ~ ratio + (1|replicate)", "ratio"), c("two_seeds", default, "ratio"),
  c("samples", default, "ratio"), c("failed", default, "ratio"),
  c("distances", by_distance, "ratio"), c("distances_failed", by_distance, "ratio"))

control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
found <- lapply(cases, function(case) suppressMessages({
  reml <- !"ML" %in% case
  model <- lmer(as.formula(case[2]), tables[[case[1]]], REML = reml, control = control)
  tests <- anova(model, type = 3)
  result <- list(
    table = case[1], formula = case[2], reml = reml, singular = isSingular(model),
    log_likelihood = as.numeric(logLik(model)),
    anova = list(term = I(rownames(tests)), F = I(tests$F), num_df = I(tests$NumDF),
                 den_df = I(tests$DenDF), p = I(tests$Pr)))
  if (length(case) > 2) {
    means <- emmeans(model, case[3], lmer.df = "satterthwaite")
    pair <- summary(pairs(means, adjust = "holm"))
    result$factor <- case[3]
    result$pairwise <- list(estimate = I(pair$estimate), se = I(pair$SE), df = I(pair$df),
                            p_holm = I(pair$p.value))
  }
  result
}))
versions <- sapply(c("lme4", "lmerTest", "emmeans"), function(p) format(packageVersion(p)))
jsonlite::write_json(list(versions = as.list(versions), tables = tables, cases = found),
                     arguments[1], dataframe = "columns", auto_unbox = TRUE, digits = I(8))
