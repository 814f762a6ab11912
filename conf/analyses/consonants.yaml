formula: null
