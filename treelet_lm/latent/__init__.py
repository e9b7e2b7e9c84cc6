"""The PCFG with latent annotations (Petrov, Barrett, Thibaux and Klein 2006), which `--config pcfg-la` trains."""
