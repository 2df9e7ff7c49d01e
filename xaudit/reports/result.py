class Result:
    def __init__(self, run, maps):
        self.run = run
        self.attributions = maps
        self.scores = run.scores
