titles: {}
