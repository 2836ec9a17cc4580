# Model-written. Each message calls for its own topic and no other, without the topic's words.
refunds:
  - I have changed my mind about the boots. Can I have my money back?
  - I never used the stove and no longer want it. Please pay me back what it cost.
damaged goods:
  - I opened the box and the lantern was in pieces. What now?
  - The tent came with a long rip down one side. Can you help?
passwords:
  - I have forgotten the secret word I type to sign in. How do I reset it?
  - The sign-in page rejects what I type under my user name, and I need to set a new one.
address changes:
  - I moved house last week. Can you update where my parcels go?
  - We live on a different street now, so the place you have on file for me is wrong.
account closure:
  - Please delete my profile for good. I will not be shopping here again.
  - I want to end my membership of this site and have my profile removed.
invoices:
  - My bookkeeper needs the itemised bill for my last purchase, with the tax shown.
  - Could you send me the official bill for the kayak, made out to my firm?
late deliveries:
  - My parcel was due on Monday and it is now Friday. Where is it?
  - You promised the rope would be here a week ago, and I am still waiting.
gift wrapping:
  - It is a birthday present. Can you send it in nice paper with a ribbon?
  - Could you do the gloves up in festive paper with a bow before they ship?
job applications:
  - Are you hiring? I would like to send in my CV.
  - I would love to work in your warehouse. Do you have any vacancies?
press enquiries:
  - I am a journalist writing a story on your company. Who can give me a comment?
  - I report for a national newspaper and would like to interview your founder.
bulk orders:
  - Our school needs three hundred sleeping bags at once. Can you supply that many?
  - I want to buy five hundred head torches in one go for a festival.
discounts:
  - Is there any way to get some money off the price of this jacket?
  - Do you have a coupon or a student deal that would make the tent cheaper?
