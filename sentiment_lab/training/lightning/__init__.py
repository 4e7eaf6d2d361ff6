"""The LightningModule, the LightningDataModule, and running the Trainer."""
