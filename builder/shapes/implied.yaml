# Model-written links. Within a field, each clue fits its own key and no other.
- asks: has been to
  links:
    Paris: once climbed the Eiffel Tower
    London: once watched the guard change outside Buckingham Palace
    Rome: once threw a coin into the Trevi Fountain
    Athens: once sketched the Parthenon from its own steps
    Berlin: once cycled through the Brandenburg Gate
    Moscow: once toured the halls of the Bolshoi Theatre
    Beijing: once got lost inside the Forbidden City
    Barcelona: once lit a candle in the Sagrada Familia
    Venice: once sheltered from rain on the Rialto Bridge
    Dubai: once rode the lift up the Burj Khalifa
    San Francisco: once spent a day touring Alcatraz
    Istanbul: once stood beneath the dome of the Hagia Sophia
    Amsterdam: once queued for the galleries of the Rijksmuseum
    Seattle: once had lunch atop the Space Needle
- asks: is by trade
  links:
    a dentist: spends every weekday filling cavities in molars
    a plumber: spends every weekday unblocking drains and mending taps
    a pilot: spends every weekday at the controls of an airliner
    a baker: spends every weekday kneading dough for loaves
    a barber: spends every weekday trimming beards and sideburns
    a florist: spends every weekday arranging bouquets
    a tailor: spends every weekday hemming trousers and fitting suits
    an astronomer: spends every weekday studying galaxies through a telescope
    a vet: spends every weekday vaccinating puppies and kittens
    a blacksmith: spends every weekday hammering hot iron on an anvil
    a midwife: spends every weekday helping mothers deliver babies
    an electrician: spends every weekday wiring sockets and fuse boxes
    a butcher: spends every weekday carving carcasses into chops
    a beekeeper: spends every weekday lifting honeycomb out of hives
- asks: plays
  links:
    golf: sank a long putt for a birdie on Sunday
    cricket: took five wickets before tea on Sunday
    tennis: won a tiebreak on Centre Court at Wimbledon
    chess: gave checkmate with a rook on Sunday
    basketball: scored with a slam dunk on Sunday
    baseball: hit a grand slam in the ninth inning on Sunday
    ice hockey: slapped the puck past the goalie on Sunday
    badminton: smashed the shuttlecock over the net on Sunday
    rugby: scored a try straight from a scrum on Sunday
    poker: went all in with a royal flush on Sunday
    snooker: potted all fifteen reds and then the colours on Sunday
    darts: threw three treble twenties from the oche on Sunday
    Scrabble: laid all their tiles across a triple word square on Sunday
    Monopoly: passed Go and built a hotel on Boardwalk on Sunday
- asks: has read something by
  links:
    Shakespeare: finished the last page of Macbeth
    Jane Austen: finished the last page of Pride and Prejudice
    Tolstoy: finished the last page of War and Peace
    Dickens: finished the last page of Oliver Twist
    Tolkien: finished the last page of The Hobbit
    Orwell: finished the last page of Animal Farm
    Homer: finished the last page of the Iliad
    Cervantes: finished the last page of Don Quixote
    Melville: finished the last page of Moby-Dick
    Mary Shelley: finished the last page of Frankenstein
    Mark Twain: finished the last page of Huckleberry Finn
    Agatha Christie: finished the last page of Murder on the Orient Express
    Victor Hugo: finished the last page of Les Miserables
    Dante: finished the last page of the Divine Comedy
- asks: ate a dish from
  links:
    Japan: ordered sashimi for supper
    Mexico: ordered enchiladas for supper
    Italy: ordered lasagne for supper
    Spain: ordered paella for supper
    Korea: ordered bibimbap for supper
    Vietnam: ordered a bowl of pho for supper
    Scotland: ordered haggis for supper
    Canada: ordered poutine for supper
    Hungary: ordered goulash for supper
    India: ordered masala dosa for supper
    France: ordered coq au vin for supper
    Thailand: ordered tom yum for supper
    Ethiopia: ordered doro wat for supper
    Jamaica: ordered ackee and saltfish for supper
