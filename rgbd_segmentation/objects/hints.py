from ..core.prompts import bounds as bounds
